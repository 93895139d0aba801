/** The path that the dashboard is served under, such as `/` or `/a2ascope/`. Call it before the first navigation. */
export function settleBasePath(): string {
  const { pathname } = new URL(document.baseURI);
  // The collector writes a relative base, which must not move with the address.
  document.querySelector('base')?.setAttribute('href', pathname);
  if (`${location.pathname}/` === pathname) history.replaceState(null, '', pathname + location.search + location.hash);
  return pathname;
}
