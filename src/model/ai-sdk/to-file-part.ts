import { unescape as unescapePercents } from 'node:querystring';
import type { LanguageModelV3FilePart } from '@ai-sdk/provider';
import { InputError, type MediaPart } from '../../core/index.js';
import type { Target } from './target.js';

const DATA_URL = /^data:([^;,]*)([^,]*),/i;
const MEDIA_TYPES = new Map([
  ['png', 'image/png'],
  ['jpg', 'image/jpeg'],
  ['jpeg', 'image/jpeg'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
  ['txt', 'text/plain'],
]);

/** A URL is passed on for the provider to fetch; nothing is downloaded here. */
export function toFilePart(part: MediaPart, { family, v4 }: Target): LanguageModelV3FilePart {
  const { url, filename, detail } = part;
  const [header, declaredType, parameters = ''] = DATA_URL.exec(url) ?? [];
  const extension = header ? undefined : /\.(\w+)(?:[?#]|$)/.exec(url.slice(url.lastIndexOf('/')))?.[1];
  const mediaType =
    part.mediaType ||
    declaredType ||
    MEDIA_TYPES.get(extension?.toLowerCase() ?? '') ||
    (part.type === 'image' ? 'image/*' : 'application/pdf');

  // Specification v4 tags the kind of data; v3 goes by its type.
  let data: unknown;
  if (header) {
    const payload = url.slice(header.length);
    const base64 = /;base64$/i.test(parameters) ? payload : Buffer.from(unescapePercents(payload)).toString('base64');
    data = v4 ? { type: 'data', data: base64 } : base64;
  } else if (/^https?:\/\//i.test(url) && URL.canParse(url)) {
    data = v4 ? { type: 'url', url: new URL(url) } : new URL(url);
  } else if (/^file[-_][\w-]+$/.test(url) && (v4 || family.name === 'openai' || family.name === 'custom')) {
    data = v4 ? { type: 'reference', reference: { [family.optionsKey]: url } } : url;
  } else {
    throw new InputError(`This model cannot take the ${part.type} "${url.slice(0, 80)}". Give an https: or data: URL.`);
  }
  return {
    type: 'file',
    mediaType,
    data: data as LanguageModelV3FilePart['data'],
    ...(filename && { filename }),
    ...(detail && { providerOptions: { [family.optionsKey]: { imageDetail: detail } } }),
  };
}
