import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { collect } from '../../data/index.js';
import type { PromptVersion } from '../../prompt/index.js';
import type { MovePreview, ReleaseRequest } from '../../store/index.js';
import { addCommand, FORCE, NAME, NOTE, VERSION_ARGUMENT } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { version } from '../option-values.js';
import { DRY_RUN, describeMove, describeSafety, refOf, time } from '../output/format.js';
import { bold, lines, type Text } from '../output/text.js';

export function addReleaseCommands(program: CommandUnknownOpts, cli: Cli): void {
  addCommand(program, 'promote', {
    summary: 'Make a version live, or point another label at it',
    details: 'A version that would break its callers is refused.',
    examples: ['cuecard promote grader 2 -m "Catches vague replies"', 'cuecard promote grader latest --label staging'],
  })
    .argument(...NAME)
    .argument(...VERSION_ARGUMENT)
    .option(...NOTE)
    .option('--label <label>', 'The label to move (default: production)')
    .option('--expect <version>', 'Refuse unless the label is on this version now', version)
    .option('--dry-run', 'Only run the safety check')
    .option(...FORCE)
    .action(async (name, version, { label, note, force, expect: expectedVersion, dryRun }) => {
      const { prompts } = await cli.engine();
      if (!dryRun) {
        const move = await prompts.promote(name, version, { label, note, force, expectedVersion });
        return cli.result(move, () => lines(describeMove(move), describeSafety(move.safety)));
      }
      const preview = await prompts.previewPromotion(name, version, { label });
      cli.failed = preview.risks.length > 0 && !force;
      cli.result(preview, () => describePreview(preview));
    });

  addCommand(program, 'rollback [name]', {
    summary: 'Go back to the version that was live before, or undo a whole push',
    examples: ['cuecard rollback grader -m "Too strict"', 'cuecard rollback --release ID'],
  })
    .option(...NOTE)
    .option('--label <label>', 'The label to move back (default: production)')
    .option('--expect <version>', 'Refuse unless the label is on this version now', version)
    .option('--dry-run', 'Say what it would go back to, and what callers would get')
    .addOption(
      new Option('--release <id>', 'Undo the push that printed this id').conflicts(['label', 'expect', 'dryRun']),
    )
    .option('--force', 'With --release: also undo what has been changed again since')
    .action(async (name, { label, note, force, expect: expectedVersion, release, dryRun }) => {
      if (name !== undefined && release === undefined) {
        const { prompts } = await cli.engine();
        if (dryRun) {
          const preview = await prompts.previewRollback(name, { label, expectedVersion });
          return cli.result(preview, () => describePreview(preview));
        }
        const move = await prompts.rollback(name, { label, note, expectedVersion });
        return cli.result(move, () => lines(describeMove(move), describeSafety(move.safety)));
      }
      if (name !== undefined || release === undefined)
        throw new UsageError("Give either a prompt's name or --release.");

      const undone = await (await cli.engine()).prompts.rollbackRelease(release, { note, force });
      cli.result(undone, () =>
        lines(
          ...undone.labels.map(describeMove),
          ...undone.agents.map((id) => `The agent ${id} is as it was before.`),
          undone.release !== null && describeSafety(undone.safety),
          undone.release === null
            ? 'Nothing was left to undo.'
            : `Undid release ${release}, as release ${undone.release}.`,
        ),
      );
    });

  addCommand(program, 'includers <partial>', {
    summary: 'List the prompts that include a partial, or update them',
    details: 'An update is one release. It changes only the partial, and releases no newer version of a prompt.',
    examples: ['cuecard includers _tone', 'cuecard includers _tone --update -m "Shorter replies"'],
  })
    .option('--update', 'Give its present text to those that are behind')
    .option('--label <label>', 'As this label gives them (default: production)')
    .option('--dry-run', 'With --update: only run the safety check')
    .option(...NOTE)
    .option(...FORCE)
    .action(async (name, { update, ...options }) => {
      if (!update) {
        const { prompts } = await (await cli.store()).prompts.includers(name, { label: options.label });
        return cli.list(prompts, `No live prompt includes ${name}.`, [
          { title: 'PROMPT', cell: refOf },
          { title: 'HOLDS', cell: ({ pinned }) => refOf({ name, version: pinned }) },
          { title: 'STATE', cell: ({ behind }) => (behind ? 'behind' : 'current') },
          { title: 'NOTES', cell: ({ held }) => held, optional: true },
        ]);
      }
      const result = await (await cli.engine()).prompts.updateIncluders(name, options);
      const { labels, held, safety, release } = result;
      cli.failed = safety.risks.length > 0 && !options.force;
      cli.result(result, () =>
        lines(
          ...labels.map(describeMove),
          ...held.map(({ name, reason }) => `${name} stays behind. ${reason}`),
          labels.length > 0 ? describeSafety(safety) : 'Nothing was updated.',
          release !== null && `To undo it: cuecard rollback --release ${release}`,
          options.dryRun && DRY_RUN,
        ),
      );
    });

  addCommand(program, 'unlabel <name> <label>', {
    summary: 'Remove a label',
    examples: ['cuecard unlabel grader staging'],
  })
    .option(...NOTE)
    .option(...FORCE)
    .action(async (name, label, { note, force }) => {
      const move = await (await cli.engine()).prompts.removeLabel(name, label, { note, force });
      cli.result(move, () => lines(describeMove(move), describeSafety(move.safety)));
    });

  addCommand(program, 'activate', {
    summary: 'Let an inactive version be used again',
    examples: ['cuecard activate grader 1'],
  })
    .argument(...NAME)
    .argument(...VERSION_ARGUMENT)
    .option(...NOTE)
    .option(...FORCE)
    .action(async (name, version, options) => {
      printActivity(cli, await (await cli.engine()).prompts.activate(name, version, options));
    });

  addCommand(program, 'deactivate', {
    summary: 'Keep a version from ever reaching a model',
    details: 'It must have no label, and be in no rollout.',
    examples: ['cuecard deactivate grader 1 -m "Leaks the rubric"'],
  })
    .argument(...NAME)
    .argument(...VERSION_ARGUMENT)
    .option(...NOTE)
    .option(...FORCE)
    .action(async (name, version, options) => {
      printActivity(cli, await (await cli.engine()).prompts.deactivate(name, version, options));
    });
}

export function addRequestCommands(program: CommandUnknownOpts, cli: Cli): void {
  const requests = addCommand(program, 'requests', {
    summary: 'List, open and answer requests for a release',
    details: 'An editor, who may not change what is live, asks; an admin approves.',
    examples: ['cuecard requests', 'cuecard requests open grader 3', 'cuecard requests approve ID'],
  })
    .option('--all', 'Also those that have been answered')
    .action(async ({ all }) => {
      const { prompts } = await cli.store();
      const requests = await collect((page) => prompts.releaseRequests({ ...page, state: all ? undefined : 'open' }));
      cli.list(requests, 'Nobody is waiting for a release.', [
        { title: 'ID', cell: ({ id }) => id },
        { title: 'VERSION', cell: refOf },
        { title: 'STATE', cell: ({ state }) => state },
        { title: 'ASKED', cell: ({ requestedAt }) => time(requestedAt) },
        { title: 'BY', cell: ({ requestedBy }) => requestedBy },
        { title: 'WHY', cell: ({ note }) => note, optional: true },
      ]);
    });

  addCommand(requests, 'open', {
    summary: 'Ask for a version to go live',
    examples: ['cuecard requests open grader 3 -m "Fixes the refund cases"'],
  })
    .argument(...NAME)
    .argument(...VERSION_ARGUMENT)
    .option(...NOTE)
    .action(async (name, version, { note }) => {
      printRequest(cli, await (await cli.engine()).prompts.requestRelease(name, version, { note }));
    });

  addCommand(requests, 'approve <id>', {
    summary: 'Promote the requested version',
    examples: ['cuecard requests approve ID'],
  })
    .option(...FORCE)
    .option(...NOTE)
    .action(async (id, { note, force }) => {
      printRequest(cli, await (await cli.engine()).prompts.approveRelease(id, { note, force }));
    });

  addCommand(requests, 'decline <id>', {
    summary: 'Close a request and change nothing',
    examples: ['cuecard requests decline ID -m "Roll it out first"'],
  })
    .option(...NOTE)
    .action(async (id, { note }) => {
      printRequest(cli, await (await cli.engine()).prompts.declineRelease(id, { note }));
    });
}

function describePreview(preview: MovePreview): Text {
  return lines(
    describeMove(preview),
    describeSafety(preview.safety),
    preview.endsRollout && 'This would end the running rollout.',
    DRY_RUN,
  );
}

function printActivity(cli: Cli, version: PromptVersion): void {
  cli.result(version, () => [bold(refOf(version)), version.active ? ' is active.' : ' is inactive.']);
}

function printRequest(cli: Cli, request: ReleaseRequest): void {
  cli.result(request, () => [`Request ${request.id}, to release `, bold(refOf(request)), `, is ${request.state}.`]);
}
