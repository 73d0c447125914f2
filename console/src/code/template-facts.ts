import { inspectTemplate, type TemplateFacts } from '../../../src/template/index.js';

export interface TemplateProblem {
  message: string;
  line?: number;
  column?: number;
}

export interface Inspection extends Pick<TemplateFacts, 'variables' | 'partials'> {
  problem?: TemplateProblem;
}

/** Reads a template with the engine's own parser. */
export function inspect(template: string): Inspection {
  try {
    return inspectTemplate(template);
  } catch (error) {
    return { variables: [], partials: [], problem: error as TemplateProblem };
  }
}
