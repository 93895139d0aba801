import { execFileSync, spawnSync } from 'node:child_process';

/** Whether a system program is installed. If not, this says how to get it, and in CI it throws. */
export function hasProgram(program: string, debianPackage = program): boolean {
  if (!spawnSync(program, ['--version'], { stdio: 'ignore' }).error) return true;
  return reportMissing(`These tests need ${program}. On Debian: apt-get install ${debianPackage}`);
}

export function reportMissing(advice: string): false {
  if (process.env.CI === 'true') throw new Error(advice);
  console.warn(`Skipped. ${advice}`);
  return false;
}

function liveProcesses(): { pid: number; parent: number }[] {
  return execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state?.startsWith('Z'))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

export function descendantsOf(pid: number | undefined, processes = liveProcesses()): number[] {
  return processes
    .filter(({ parent }) => parent === pid)
    .flatMap((child) => [child.pid, ...descendantsOf(child.pid, processes)]);
}

export function stillAlive(pids: number[]): number[] {
  return liveProcesses()
    .map(({ pid }) => pid)
    .filter((pid) => pids.includes(pid));
}
