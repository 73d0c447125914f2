import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Navigate } from 'react-router';
import { hasStatus, useWrite } from '../api/index.js';
import { Button, Loading, Notice, TextField } from '../ui/index.js';
import logo from './logo.svg';

export function SignIn({ problem, onDone }: { problem?: string; onDone?(): void }): ReactNode {
  const [key, setKey] = useState('');
  const signIn = useWrite('POST /session', onDone);
  const refusal = hasStatus(signIn.error, 401)
    ? 'That key is not known here, or has been revoked.'
    : signIn.error?.message;
  const trouble = refusal ?? problem;
  return (
    <main className="sign-in">
      <title>Sign in · Cuecard</title>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn.mutate({ key: key.trim() });
        }}
      >
        <img src={logo} alt="" width={40} height={40} />
        <h1>Sign in to Cuecard</h1>
        {trouble && <Notice tone="bad">{trouble}</Notice>}
        <TextField
          label="Your key"
          type="password"
          autoComplete="current-password"
          required
          autoFocus
          value={key}
          onChange={setKey}
        />
        <Button type="submit" variant="primary" busy={signIn.isPending}>
          Sign in
        </Button>
        <p className="hint">
          No key yet? An admin can make you one under Settings. The first admin’s key is printed when the server first
          starts.
        </p>
      </form>
    </main>
  );
}

/** Trades the token of a one-time link for a session. */
export function SignInLink(): ReactNode {
  const [token] = useState(() => new URLSearchParams(location.hash.slice(1)).get('token'));
  const [done, setDone] = useState(false);
  const { mutate, isError } = useWrite('POST /session', () => setDone(true));
  const spent = useRef(false);
  useEffect(() => {
    if (!token || spent.current) return;
    spent.current = true;
    history.replaceState(history.state, '', location.pathname);
    mutate({ token });
  }, [token, mutate]);

  if (done) return <Navigate to="/" replace />;
  if (token && !isError) return <Loading />;
  const problem = isError ? 'This link has expired, or has been used already. Sign in with your key.' : undefined;
  return <SignIn problem={problem} onDone={() => setDone(true)} />;
}
