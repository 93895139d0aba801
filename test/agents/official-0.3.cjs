require('./official.mjs').serve({
  ...require('a2a-sdk-0.3/client'),
  ...require('a2a-sdk-0.3/server'),
  ...require('a2a-sdk-0.3/server/express'),
  dialect: require('./dialects.mjs').v03,
});
