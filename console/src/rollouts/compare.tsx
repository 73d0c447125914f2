import { CircleCheck, Hourglass, Undo2 } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { hasStatus, promptPath, type RolloutReport, type ShadowPair, useRead, useWrite } from '../api/index.js';
import { useHotkeys } from '../browser/index.js';
import { Answer, Question } from '../transcript/index.js';
import { Button, Empty, LinkButton, Loaded, Notice, Section, toast, toastError } from '../ui/index.js';
import { count } from '../wording/index.js';

type Choice = 'a' | 'b' | 'tie';

/** A press that comes sooner than this after a pair is shown is not about that pair. */
const READING_MS = 400;
/** A pick can release a version, so it cannot be taken back once it is sent. It waits this long, or for the next pick. */
const UNDO_MS = 5000;

/** One pair of answers at a time. Nothing here says which version gave which, or which is ahead. */
export function Compare({ report: { name, id, shadow, arms } }: { report: RolloutReport }): ReactNode {
  const pairs = useRead('GET /rollouts/pairs', { name }, { gcTime: 0, refetchInterval: 5000 });
  const [judged, setJudged] = useState<string[]>([]);
  const [shown, setShown] = useState<ShadowPair>();
  const waiting = pairs.data?.filter((pair) => !judged.includes(pair.id)) ?? [];
  // A pair stays until it is judged here, whatever arrives meanwhile. Two people are unlikely to draw the same one.
  if (!shown && waiting.length > 0) setShown(waiting[Math.floor(Math.random() * waiting.length)]);

  const write = useWrite('POST /rollouts/prefer');
  const [unsent, setUnsent] = useState<{ pair: ShadowPair; choice: Choice }>();
  async function send(): Promise<void> {
    if (!unsent) return;
    const { pair, choice } = unsent;
    setUnsent(undefined);
    try {
      await write.mutateAsync({ name, pair: pair.id, choice });
    } catch (error) {
      if (hasStatus(error, 404)) return toast('That pair was no longer waiting, so your pick was not counted');
      toastError(new Error(`Your pick was not counted. ${(error as Error).message}`));
      setJudged((ids) => ids.filter((it) => it !== pair.id));
    }
  }
  async function choose(pair: ShadowPair, choice: Choice): Promise<void> {
    await send();
    setUnsent({ pair, choice });
    setJudged((ids) => [...ids, pair.id]);
    setShown(undefined);
  }
  function undo(): void {
    if (!unsent) return;
    setJudged(judged.filter((it) => it !== unsent.pair.id));
    setShown(unsent.pair);
    setUnsent(undefined);
  }
  useHotkeys({ u: undo });
  const sendNow = useEffectEvent(send);
  useEffect(() => {
    const timer = unsent && setTimeout(() => sendNow(), UNDO_MS);
    return () => clearTimeout(timer);
  }, [unsent]);
  useEffect(() => () => void sendNow(), []);
  const toGo = Math.max(0, (shadow?.toJudge ?? 0) - (unsent ? 1 : 0));

  return (
    <Section
      title="Which answer is better?"
      hint={`They are in a random order. You can undo a pick for ${UNDO_MS / 1000} seconds. ${count(toGo, 'pair')} to go.`}
      actions={
        <>
          <Button icon={Undo2} keys="U" disabled={!unsent} onClick={undo}>
            Undo
          </Button>
          <LinkButton to={promptPath(name, 'rollout', { id })}>See where it stands</LinkButton>
        </>
      }
    >
      {arms[1]?.metrics[0]?.verdict !== 'open' && shown && (
        <Notice tone="accent">The picks so far are enough to decide the metric, so you can stop here.</Notice>
      )}
      <Loaded query={pairs}>
        {() =>
          shown ? (
            <Pair key={shown.id} pair={shown} busy={write.isPending} onChoose={(choice) => choose(shown, choice)} />
          ) : (
            <Empty framed icon={judged.length > 0 ? CircleCheck : Hourglass} title="No pair is waiting">
              More appear here as real calls come in and the two versions answer them differently.
            </Empty>
          )
        }
      </Loaded>
    </Section>
  );
}

function Pair({
  pair,
  busy,
  onChoose,
}: {
  pair: ShadowPair;
  busy: boolean;
  onChoose(choice: Choice): void;
}): ReactNode {
  const [shownAt] = useState(() => performance.now());
  const pick = (choice: Choice) => (event: { timeStamp: number; repeat?: boolean }) => {
    if (!busy && !event.repeat && event.timeStamp - shownAt > READING_MS) onChoose(choice);
  };
  useHotkeys({ a: pick('a'), b: pick('b'), t: pick('tie') });
  return (
    <div className="stack" aria-busy={busy}>
      <div className="card card-body">
        <Question {...pair} />
      </div>
      <div className="columns rivals">
        {(['a', 'b'] as const).map((side) => {
          const letter = side.toUpperCase();
          return (
            <section key={side} className="card" aria-label={`Answer ${letter}`}>
              <div className="card-head">
                <h3 className="grow">Answer {letter}</h3>
                <Button keys={letter} onClick={pick(side)}>
                  This one is better
                </Button>
              </div>
              <div className="card-body">
                <Answer value={pair[side]} />
              </div>
            </section>
          );
        })}
      </div>
      <div className="show-more">
        <Button keys="T" onClick={pick('tie')}>
          Neither is better
        </Button>
      </div>
    </div>
  );
}
