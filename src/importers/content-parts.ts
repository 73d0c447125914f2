import { InputError } from '../core/index.js';
import type { TemplateNode } from '../template/index.js';
import { media } from './templates.js';
import { asList, asRecord, asText, recordOrEmpty } from './values.js';

/** A message's content as OpenAI's two APIs write it, which the other tools follow: text, or a list of parts. */
export function fromContent(content: unknown, parse: (text: string) => TemplateNode[]): TemplateNode[] {
  if (typeof content === 'string') return parse(content);
  return asList(content, 'content').flatMap((item) => {
    if (typeof item === 'string') return parse(item);
    const part = asRecord(item, 'content');
    if (typeof part.text === 'string') return parse(part.text);
    if (part.type === 'image_url' || part.type === 'input_image') {
      const { url = part.image_url ?? part.file_id, detail = part.detail } = recordOrEmpty(part.image_url);
      return media(parse(asText(url, 'image_url')), { type: 'image', detail });
    }
    if (part.type === 'file' || part.type === 'input_file') {
      const { file_url, file_data, file_id, filename } = recordOrEmpty(part.file ?? part);
      return media(parse(asText(file_url ?? file_data ?? file_id, 'file_url')), { type: 'file', filename });
    }
    throw new InputError(`A message has a part of type "${part.type}". Only text, images and files carry over.`);
  });
}
