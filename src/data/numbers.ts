/** "1,200". `toLocaleString` would load locale data, which slows the start of a command. */
export function whole(number: number): string {
  return String(Math.round(number)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** "1 run", "1,200 runs". */
export function count(number: number, noun: string): string {
  return `${whole(number)} ${noun}${number === 1 ? '' : 's'}`;
}

/** A total is unknown, which is null, if either part is. */
export function addKnown(total: number | null, more: number | null): number | null {
  return total === null || more === null ? null : total + more;
}
