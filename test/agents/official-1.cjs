require('./official.mjs').serve({
  ...require('@a2a-js/sdk/client'),
  ...require('@a2a-js/sdk/server'),
  ...require('@a2a-js/sdk/server/express'),
  dialect: require('./dialects.mjs').v1,
});
