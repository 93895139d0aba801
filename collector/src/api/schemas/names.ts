/** Of a rule or a channel. It is also a step in a URL's path. */
export const NAME = {
  pattern: '^[^\\s./\\\\][^/\\\\\\x00-\\x1f]{0,99}$',
  title: 'a name of up to 100 characters, without slashes or a leading dot',
};
