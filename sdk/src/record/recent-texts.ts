const REMEMBERED = 16;
const [MIN_CHARS, MAX_CHARS] = [128, 32 * 1024];

/** A text passes several times in quick succession: as it is published, as it is sent, and in the task's history. */
export function rememberingRecentTexts<Result>(read: (text: string) => Result): (text: string) => Result {
  const texts: string[] = [];
  const results: Result[] = [];
  let oldest = 0;

  return (text) => {
    if (text.length < MIN_CHARS || text.length > MAX_CHARS) return read(text);
    const known = texts.indexOf(text);
    if (known >= 0) return results[known] as Result;
    const result = read(text);
    texts[oldest] = text;
    results[oldest] = result;
    oldest = (oldest + 1) % REMEMBERED;
    return result;
  };
}
