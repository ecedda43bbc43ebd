/** An escape, a quote or a number. No token holds a whole string, so a long one needs no backtracking. */
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

/** `JSON.parse`, but an integer that a number would round becomes its digits. */
export function parseJson(text: string): unknown {
  let isInString = false;
  const keep = (token: string) => {
    if (token === '"') isInString = !isInString;
    return !isInString && /^-?[1-9]\d*$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  };
  return JSON.parse(text.replace(TOKEN, keep));
}
