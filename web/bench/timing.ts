// Times a job in a browser or in Node.

/** The mean time of one call. A browser's clock is coarse, so the job is repeated for 25 ms. */
export function seconds(job: () => unknown): number {
  const start = performance.now();
  for (let calls = 0, batch = 1; ; batch *= 2) {
    for (let i = 0; i < batch; ++i) job();
    calls += batch;
    const elapsed = performance.now() - start;
    if (elapsed > 25) return elapsed / calls / 1000;
  }
}

/** The best time of each job, in seconds. They take turns, so that a busy moment slows them alike. */
export function race(jobs: readonly (() => unknown)[], rounds = 7): number[] {
  const best = jobs.map(() => Infinity);
  for (let round = 0; round < rounds; ++round) {
    jobs.forEach((job, i) => (best[i] = Math.min(best[i], seconds(job))));
  }
  return best;
}
