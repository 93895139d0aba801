/** A server that hangs is taken to be down after this long, which is within the 10 s that exporters wait. */
export const PATIENCE_MS = 5000;

export const NO_ANSWER = 'ClickHouse does not answer';

/** Rejects with a fault of the store if `work` takes longer. The work itself goes on. */
export function withPatience<Result>(work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(Object.assign(new Error(NO_ANSWER), { code: 'CLICKHOUSE_TIMEOUT' }));
    const timer = setTimeout(giveUp, PATIENCE_MS);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
