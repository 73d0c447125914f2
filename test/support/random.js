/** Uniform numbers in [0, 1) that depend on the seeds alone (the Small Fast Counting generator). */
export function seeded(...seeds) {
  const seed = [...seeds.join()].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) | 0, 0);
  const state = Int32Array.of(0x9e3779b9, 0x243f6a88, seed, 1);
  const random = () => {
    const result = (state[0] + state[1] + state[3]++) | 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = state[2] + (state[2] << 3);
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + result;
    return (result >>> 0) / 2 ** 32;
  };
  for (let round = 0; round < 16; round++) random();
  return random;
}
