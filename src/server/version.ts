/** Written out, since a bundled server has no package.json to read. The package's tests hold the two equal. */
export const VERSION: string = '0.2.0';
