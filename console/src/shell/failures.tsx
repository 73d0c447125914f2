import { CircleAlert, Compass } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { useStaleSince } from '../api/index.js';
import { Button, Empty, LinkButton, Notice, Page } from '../ui/index.js';
import { fullTime } from '../wording/index.js';

export function StaleNotice(): ReactNode {
  const since = useStaleSince();
  if (!since) return null;
  return (
    <div className="banners">
      <Notice tone="warn" title="This page may be out of date">
        The server is not answering. What you see was read on {fullTime(since)}, and will catch up by itself.
      </Notice>
    </div>
  );
}

export function NotFoundPage(): ReactNode {
  return (
    <Page title="Page not found">
      <Empty
        icon={Compass}
        title="There is no page at this address"
        action={<LinkButton to="/">Go to the prompts</LinkButton>}
      >
        The link may be mistyped or cut short.
      </Empty>
    </Page>
  );
}

interface Props {
  /** Going to another place tries again. */
  place: string;
  children: ReactNode;
}

/** Keeps the navigation working when a page cannot be drawn, as when an upgrade has replaced its code. */
export class CrashBoundary extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override componentDidUpdate({ place }: Props): void {
    if (this.state.error && place !== this.props.place) this.setState({ error: undefined });
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Empty
        icon={CircleAlert}
        title="This page could not be shown"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        Reloading usually helps, and keeps your drafts. ({this.state.error.message})
      </Empty>
    );
  }
}
