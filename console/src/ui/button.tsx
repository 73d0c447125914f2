import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Link } from 'react-router';

interface Look {
  variant?: 'plain' | 'primary' | 'quiet' | 'danger';
  icon?: LucideIcon;
  /** The shortcut to show beside the label. */
  keys?: string;
  children?: ReactNode;
}

type ButtonProps = Look & ComponentProps<'button'> & { busy?: boolean };

export function Button({ variant = 'plain', icon, keys, busy, disabled, children, ...rest }: ButtonProps): ReactNode {
  const Icon = busy ? LoaderCircle : icon;
  return (
    <button type="button" className={`button ${variant}`} disabled={disabled || busy} {...rest}>
      {Icon && <Icon className={busy ? 'spin' : undefined} />}
      {children}
      {keys && (
        <kbd aria-hidden="true" tabIndex={-1}>
          {keys}
        </kbd>
      )}
    </button>
  );
}

export function LinkButton({ to, variant = 'plain', icon: Icon, children }: Look & { to: string }): ReactNode {
  return (
    <Link to={to} className={`button ${variant}`}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}

export function IconButton({
  label,
  icon: Icon,
  ...rest
}: { label: string; icon: LucideIcon } & ComponentProps<'button'>): ReactNode {
  return (
    <button type="button" className="button quiet square" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}
