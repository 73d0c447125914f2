/** Any other encoding than UTF-8 is refused, since reading it as that would quietly change its letters. */
export async function readText(file: File): Promise<string> {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. In a spreadsheet, save it as “CSV UTF-8”.`);
  }
}
