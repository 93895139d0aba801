const UNITS = ['B', 'KB', 'MB', 'GB', 'TB'];

/** In bytes: `10GB`, or `10GiB` for powers of 1024. Undefined when the text is no size. */
export function parseSize(text: string): number | undefined {
  const [, number, prefix, binary] = /^(\d{1,15}(?:\.\d{1,3})?) ?([KMGT])(I?)B$/.exec(text.trim().toUpperCase()) ?? [];
  return prefix ? Math.round(Number(number) * (binary ? 1024 : 1000) ** UNITS.indexOf(`${prefix}B`)) : undefined;
}

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length - 1);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${UNITS[power]}`;
}
