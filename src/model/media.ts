import { unescape as unescapePercents } from 'node:querystring';
import { InputError, type MediaPart } from '../core/index.js';

/** Where an image or a file is. A URL is passed on for the provider to fetch; nothing is downloaded here. */
export type MediaSource = { mediaType: string } & (
  | { kind: 'data'; base64: string }
  | { kind: 'url'; url: string }
  | { kind: 'upload'; id: string }
);

const DATA_URL = /^data:([^;,]*)([^,]*),/i;
const MEDIA_TYPES = new Map([
  ['png', 'image/png'],
  ['jpg', 'image/jpeg'],
  ['jpeg', 'image/jpeg'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
  ['txt', 'text/plain'],
]);

export function sourceOf(part: MediaPart): MediaSource {
  const { url } = part;
  const [header, declaredType, parameters = ''] = DATA_URL.exec(url) ?? [];
  const extension = header ? undefined : /\.(\w+)(?:[?#]|$)/.exec(url.slice(url.lastIndexOf('/')))?.[1];
  const mediaType =
    part.mediaType ||
    declaredType ||
    MEDIA_TYPES.get(extension?.toLowerCase() ?? '') ||
    (part.type === 'image' ? 'image/*' : 'application/pdf');

  if (header) {
    const payload = url.slice(header.length);
    const base64 = /;base64$/i.test(parameters) ? payload : Buffer.from(unescapePercents(payload)).toString('base64');
    return { kind: 'data', mediaType, base64 };
  }
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return { kind: 'url', mediaType, url };
  if (isUploadId(url)) return { kind: 'upload', mediaType, id: url };
  throw unusableMedia(part);
}

/** Whether a part's `url` is the id of a file that the provider holds. */
export function isUploadId(url: string): boolean {
  return /^(file|assistant)[-_][\w-]+$/.test(url);
}

export function unusableMedia({ type, url }: MediaPart): InputError {
  return new InputError(`This model cannot take the ${type} "${url.slice(0, 80)}". Give an https: or data: URL.`);
}

/** The URL of a source that is not an upload. */
export function urlOf(source: Exclude<MediaSource, { kind: 'upload' }>): string {
  return source.kind === 'url' ? source.url : `data:${source.mediaType};base64,${source.base64}`;
}

/** OpenAI wants a name with a file's data, and its extension has to fit. */
export function filenameOf({ filename }: MediaPart, { mediaType }: MediaSource): string {
  return filename ?? `file.${mediaType === 'text/plain' ? 'txt' : mediaType.split('/').at(-1)}`;
}

export function textIn({ base64 }: { base64: string }): string {
  return Buffer.from(base64, 'base64').toString();
}
