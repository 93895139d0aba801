/** Runs jobs one at a time, in order of arrival, as an agent with a single model slot or a turn lock does. */
export function createWorker() {
  let last: Promise<unknown> = Promise.resolve();
  return <Result>(job: () => Promise<Result>): Promise<Result> => {
    const result = last.then(job);
    last = result.catch(() => {});
    return result;
  };
}
