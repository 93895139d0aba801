interface Operation {
  parameters?: { name: string; in: string; required?: boolean }[];
}

/** The address of every GET route in the OpenAPI document, but for the stream. `values` fills in what each requires. */
export function readRoutes(paths: Record<string, { get?: Operation }>, values: Record<string, string>): string[] {
  const fill = (name: string): string => encodeURIComponent(values[name] ?? 'none');
  return Object.entries(paths).flatMap(([path, { get }]) => {
    if (!get || path.endsWith('/events') || path.endsWith('/openapi.json')) return [];
    const required = (get.parameters ?? []).filter((parameter) => parameter.required && parameter.in === 'query');
    const query = required.map(({ name }) => `${name}=${fill(name)}`).join('&');
    return path.replace(/\{(\w+)\}/g, (_, name) => fill(name)) + (query && `?${query}`);
  });
}
