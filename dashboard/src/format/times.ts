import { formatDuration } from './quantities';

const clock = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
const day = { month: 'short', day: 'numeric' } as const;

const formatter = (options: Intl.DateTimeFormatOptions) => {
  const format = new Intl.DateTimeFormat('en', options);
  return (at: string | number) => format.format(new Date(at));
};

export const formatMinute = formatter(clock);
export const formatSecond = formatter({ ...clock, second: '2-digit' });
export const formatDay = formatter(day);
export const formatDayAndMinute = formatter({ ...day, ...clock });
export const formatMoment = formatter({ ...day, ...clock, second: '2-digit' });
export const formatExact = formatter({
  ...day,
  ...clock,
  year: 'numeric',
  second: '2-digit',
  fractionalSecondDigits: 3,
  timeZoneName: 'short',
});

export function formatAge(at: string, now: number): string {
  const seconds = Math.floor((now - Date.parse(at)) / 1000);
  if (seconds < 5) return 'just now';
  if (seconds < 60) return `${seconds} s ago`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ago`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)} h ago`;
  return formatDayAndMinute(at);
}

export function formatOffset(at: string, start: string): string {
  return `+${formatDuration(Date.parse(at) - Date.parse(start))}`;
}
