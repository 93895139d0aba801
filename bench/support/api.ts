export async function get<Reply>(url: string): Promise<Reply> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`GET ${url}: ${response.status} ${await response.text()}`);
  return (await response.json()) as Reply;
}

/** Every page of a list. `url` has a query already. */
export async function listAll<Item>(url: string): Promise<Item[]> {
  const items: Item[] = [];
  for (let cursor: string | null = ''; cursor !== null; ) {
    const page: { items: Item[]; next: string | null } = await get(
      cursor ? `${url}&cursor=${encodeURIComponent(cursor)}` : url,
    );
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}
