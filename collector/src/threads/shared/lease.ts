/** Until when this collector may monitor. It is in shared memory, so a busy worker cannot miss its end. */
export class Lease {
  readonly memory: SharedArrayBuffer;
  readonly #untilNs: BigInt64Array;

  constructor(memory = new SharedArrayBuffer(BigInt64Array.BYTES_PER_ELEMENT)) {
    this.memory = memory;
    this.#untilNs = new BigInt64Array(memory);
  }

  get isHeld(): boolean {
    return process.hrtime.bigint() < Atomics.load(this.#untilNs, 0);
  }

  holdFor(ms: number): void {
    Atomics.store(this.#untilNs, 0, process.hrtime.bigint() + BigInt(Math.round(ms * 1e6)));
  }
}

/** It has the code of a store's fault, so that the work is neither blamed nor set aside. */
export class LeaseLapsed extends Error {
  readonly code = 'CLICKHOUSE_LEASE';

  constructor() {
    super('this collector has lost touch with ClickHouse for so long that another may have taken over');
  }
}
