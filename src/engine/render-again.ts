import type { RunInput } from '../agent/index.js';
import { numberedVersion } from '../catalog/index.js';
import type { StoredRun } from '../contract/index.js';
import { ConflictError, type Message } from '../core/index.js';
import type { Cuecard } from './cuecard.js';

/** Messages are not stored, since a run's version, variables and input render to the same bytes again. */
export async function renderAgain(cuecard: Cuecard, { prompt, content, model, error }: StoredRun): Promise<Message[]> {
  if (!prompt || !content) throw notKept(prompt ? 'its content was not recorded' : 'it failed before it had a prompt');
  // Its variables may not have been recorded, and no model received anything.
  if (error && model === null) throw notKept('it failed before a model was asked');
  const { setup = {}, variables, history } = content;
  // Passed as a draft, because a version that has since been deactivated cannot be named.
  const draft = setup.draft
    ? { ...setup.draft, ...prompt, id: prompt.name, active: true, draft: true, createdAt: '' }
    : numberedVersion(await cuecard.prompts.get(prompt.name), prompt.version);
  // SQL may have put other text under the number.
  if (!draft || draft.hash !== prompt.hash) {
    throw notKept(`version ${prompt.version} of "${prompt.name}" is not in this store as it was then`);
  }
  const options = { context: variables, history, instructions: setup.instructions, output: setup.output };
  const input = (content.messages ?? content.input) as RunInput;
  return (await cuecard.render({ draft: { ...draft, active: true } }, input, options)).messages;
}

function notKept(why: string): ConflictError {
  return new ConflictError(`This run's messages cannot be shown: ${why}.`, { code: 'content_not_kept' });
}
