// Starting on a store whose prompts have a past.
import { copyFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { median } from '../harness/figures.js';
import { fill, nameOf } from '../jobs/prompts.js';
import { inProcess, newPath, storeWith } from './measure.js';

const RENDER = `await cuecard.render({ prompt: { id: '${nameOf(7)}' } })`;

/** Nine later versions of each prompt, copied by SQL because that is quick. The first stays live. */
function withHistory(path) {
  const copy = newPath('.db');
  copyFileSync(path, copy);
  const db = new Sqlite(copy);
  const same = 'name, agent_type, domain_id, variables_json, is_draft, cuecard_content';
  db.exec(`insert into prompt_templates (prompt_template_id, version, system_prompt, ${same})
    select name || '@' || later.value, later.value, system_prompt || later.value, ${same}
    from json_each('[2, 3, 4, 5, 6, 7, 8, 9, 10]') as later, prompt_templates`);
  db.close();
  return copy;
}

export const rows = [
  {
    name: 'Start on # prompts with 10 versions each',
    size: 10_000,
    async measure(size) {
      const short = await storeWith((cuecard) => fill(cuecard, { size }));
      const long = withHistory(short);
      const rounds = [];
      for (let round = 0; round < 3; round++)
        rounds.push([await inProcess(long, RENDER), await inProcess(short, RENDER)]);
      return ['micros', 'megabytes'].map((unit) => {
        const [value, baseline] = [0, 1].map((side) => median(rounds.map((round) => round[side][unit])));
        return { unit, value, against: 'one version each', baseline, limit: 1.5 };
      });
    },
  },
];
