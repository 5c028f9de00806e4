/**
 * The lines of a byte stream as UTF-8 text, empty ones included. An unfinished last line is dropped, since it is
 * what a broken connection leaves. Leaving the loop destroys the stream.
 */
export async function* readLines(stream: AsyncIterable<Uint8Array>, maxLength = Infinity): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  const bounded = (line: string): string => {
    if (line.length > maxLength) throw new Error(`a line is longer than ${maxLength} characters`);
    return line;
  };
  let unfinished = '';
  for await (const chunk of stream) {
    const pieces = decoder.decode(chunk, { stream: true }).split('\n');
    const rest = pieces.pop() ?? '';
    for (const piece of pieces) {
      yield bounded(unfinished + piece).replace(/\r$/, '');
      unfinished = '';
    }
    unfinished = bounded(unfinished + rest);
  }
}
