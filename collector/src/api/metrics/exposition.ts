/**
 * Prometheus's text format, version 0.0.4. prom-client does not fit: it takes a histogram only one observation at a
 * time, and ours are already counted.
 */

export const CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

export type Sample = [labels: Record<string, string>, value: number, suffix?: '_bucket' | '_sum' | '_count'];

const family =
  (type: 'counter' | 'gauge' | 'histogram') =>
  /** Samples with the same labels are added up, which is how the agents that share a label are folded. */
  (name: string, help: string, samples: Sample[] | number): string => {
    const values = new Map<string, number>();
    for (const [labels, value, suffix = ''] of typeof samples === 'number' ? [[{}, samples] as Sample] : samples) {
      const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(text)}"`);
      const series = `${name}${suffix}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''}`;
      values.set(series, (values.get(series) ?? 0) + value);
    }
    const lines = [...values].map(([series, value]) => `${series} ${value}\n`);
    return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join('')}`;
  };

export const counter = family('counter');
export const gauge = family('gauge');
export const histogram = family('histogram');

function escaped(text: string): string {
  return text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');
}
