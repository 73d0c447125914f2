import { Rocket } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { numberedVersion, type PromptEntry, type PromptVersion, useIsAdmin, useWrite } from '../api/index.js';
import { useSettled } from '../browser/index.js';
import { PRODUCTION, useScope } from '../scope/index.js';
import { Button, FormDialog, TextField, toast } from '../ui/index.js';
import { SafetyCheck, useSafetyCheck } from './safety-check.js';
import { useStandings } from './standings.js';

interface Props {
  entry: PromptEntry;
  version: PromptVersion;
}

/** Offers a rollout's winner if there is one, and otherwise `version`, unless that lost a rollout. */
export function ReleaseButton({ entry, version, hidden }: Props & { hidden?: boolean }): ReactNode {
  const standings = useStandings(entry);
  const offered = numberedVersion(entry, standings?.recommended) ?? version;
  const { environment } = useScope();
  // Rollouts are production's, and say nothing of what another environment should try.
  if (environment !== PRODUCTION) return <ReleaseVersionButton {...{ entry, version, hidden, environment }} />;
  return (
    <ReleaseVersionButton
      entry={entry}
      version={offered}
      hidden={hidden || !standings || standings.lost(offered.version)}
    />
  );
}

/** An admin releases; an editor asks for it. An open dialog stays on its version, whatever is saved meanwhile. */
export function ReleaseVersionButton({
  entry,
  version,
  hidden,
  environment,
}: Props & { hidden?: boolean; environment?: string }): ReactNode {
  const [chosen, setChosen] = useState<PromptVersion>();
  const verb = useIsAdmin() || environment ? 'Release' : 'Ask to release';
  return (
    <>
      {!hidden && (
        <Button icon={Rocket} onClick={() => setChosen(version)}>
          {verb} v{version.version}
          {environment && ` to ${environment}`}
        </Button>
      )}
      {chosen && (
        <PromoteDialog entry={entry} version={chosen} environment={environment} onClose={() => setChosen(undefined)} />
      )}
    </>
  );
}

/** Makes a version live, or with `labelling` puts a label of the user's choice on it. */
export function PromoteDialog({
  entry,
  version: { name, version },
  labelling,
  environment,
  onClose,
}: Props & { labelling?: boolean; environment?: string; onClose(): void }): ReactNode {
  const [typed, setTyped] = useState(environment ?? (labelling ? 'staging' : PRODUCTION));
  const [note, setNote] = useState('');
  const label = useSettled(typed.trim());
  const check = useSafetyCheck({ name, version, label });
  const releasing = label === PRODUCTION;
  const asking = !useIsAdmin() && releasing;
  const finish = (said: string) => (): void => {
    toast(said);
    onClose();
  };
  const promote = useWrite(
    'POST /prompts/promote',
    finish(releasing ? `Version ${version} is live` : `Version ${version} is labelled “${label}”`),
  );
  const ask = useWrite('POST /release-requests', finish('Asked. An admin will find it under Releases'));
  const asked = { name, version, note: note.trim() || undefined };

  const words = releasing
    ? asking
      ? {
          title: `Ask to release version ${version}`,
          description: 'Nothing changes until an admin approves.',
          action: 'Send the request',
        }
      : {
          title: `Release version ${version}`,
          description:
            'Its own callers get it at once, and you can roll back in one step. A prompt that includes it as a partial keeps the version that it has.',
          action: 'Make it live',
        }
    : {
        title: environment ? `Release version ${version} to ${environment}` : `Label version ${version}`,
        description: 'Applications that ask for the label get this version. Production stays as it is.',
        action: environment ? `Make it live in ${environment}` : 'Set the label',
      };

  return (
    <FormDialog
      {...words}
      size="wide"
      write={asking ? ask : promote}
      disabled={!label || label !== typed.trim() || !(asking || check.cleared)}
      onSubmit={() => (asking ? ask.mutate(asked) : promote.mutate({ ...asked, label, ...check.terms }))}
      onClose={onClose}
    >
      {labelling && <TextField label="Label" required value={typed} onChange={setTyped} />}
      <TextField label="Note" placeholder="Why now? (optional)" value={note} onChange={setNote} />
      <SafetyCheck entry={entry} check={check} refused={promote.isError} />
    </FormDialog>
  );
}
