import { InputError } from '../../../core/index.js';
import { isObject } from '../../../data/index.js';
import { checkText } from '../../arguments.js';
import type { EvalStore, KeptAnswer } from '../../eval-store.js';
import type { Database } from '../database.js';
import { bulkInsert, storableName } from '../runs/index.js';
import { checkBatch } from './batch.js';
import type { EvalTables } from './tables.js';

/** A model's name can come to mean another model, so an answer is not trusted for ever. */
const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

type AnswerRow = EvalTables['cuecard_eval_answers'];

const insertAnswers = bulkInsert((tx, rows: AnswerRow[]) =>
  tx
    .insertInto('cuecard_eval_answers')
    .values(rows)
    .onConflict((conflict) =>
      conflict.column('key').doUpdateSet((eb) => ({
        kept_at: eb.ref('excluded.kept_at'),
        answer: eb.ref('excluded.answer'),
      })),
    ),
);

export function answerMethods(db: Database): Pick<EvalStore, 'keepAnswers' | 'findAnswers' | 'dropAnswers'> {
  return {
    async keepAnswers(answers) {
      // In order of key, so that two evals that keep the same answers cannot deadlock.
      const rows = checkBatch(answers, 'answers')
        .map(toRow)
        .sort((a, b) => (a.key < b.key ? -1 : 1));
      await db.append((tx) => insertAnswers(tx, rows));
    },

    async findAnswers(keys) {
      if (checkKeyList(keys).length === 0) return [];
      const rows = await db.queries
        .selectFrom('cuecard_eval_answers')
        .select(['key', 'answer'])
        .where('key', 'in', keys)
        .where('kept_at', '>', Date.now() - KEPT_MS)
        .execute();
      return rows.map(({ key, answer }) => ({ key, answer: JSON.parse(answer) }));
    },

    async dropAnswers(keys) {
      if (checkKeyList(keys).length === 0) return;
      await db.append(async (tx) => {
        const answers = tx.deleteFrom('cuecard_eval_answers');
        await answers.where('key', 'in', keys).execute();
        await answers.where('kept_at', '<=', Date.now() - KEPT_MS).execute();
      });
    },
  };
}

function checkKeyList(keys: readonly string[]): string[] {
  return checkBatch(keys, 'keys').map((key) => checkText(key, 'A key'));
}

function toRow(kept: KeptAnswer): AnswerRow {
  if (!isObject(kept?.answer)) throw new InputError('Each of `answers` needs a `key` and an `answer`.');
  return {
    key: checkText(kept.key, 'A key'),
    unit: kept.unit == null ? null : storableName(String(kept.unit)),
    kept_at: Date.now(),
    answer: JSON.stringify(kept.answer),
  };
}
