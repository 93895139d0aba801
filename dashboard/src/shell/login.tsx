import { LogOut } from 'lucide-react';
import { type FormEvent, type ReactNode, useState } from 'react';
import { ApiError } from '../api/client';
import { useLogIn, useLogOut, useSession } from '../api/session';
import { Refusal } from '../ui/notice';
import '../ui/form.css';
import './login.css';

/** The address stays as it is, so a link in an alert opens once its reader has logged in. */
export function RequireLogin({ children }: { children: ReactNode }) {
  const { data, error, isFetched } = useSession();
  if (!isFetched) return null;
  const isLockedOut = error instanceof ApiError && error.status === 429;
  return isLockedOut || (data && !data.roles.includes('read')) ? <Login /> : children;
}

function Login() {
  const [token, setToken] = useState('');
  const logIn = useLogIn();
  function submit(event: FormEvent) {
    event.preventDefault();
    logIn.mutate(token);
  }
  return (
    <main className="login">
      <title>Log in · a2ascope</title>
      <form className="form login-form" onSubmit={submit}>
        <h1 className="login-title">
          <img src="icon.svg" alt="" width={26} height={26} />
          Log in to a2ascope
        </h1>
        <label className="form-field">
          <span className="form-label">Token</span>
          <input
            ref={focus}
            type="password"
            className="field form-input"
            autoComplete="current-password"
            required
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        </label>
        <p className="form-hint">
          The collector's <code>A2ASCOPE_READ_TOKEN</code>, or its <code>A2ASCOPE_ADMIN_TOKEN</code> to change things
          too.
        </p>
        {logIn.error && (
          <p className="form-complaint" role="alert">
            {logIn.error instanceof ApiError ? logIn.error.message : 'Cannot reach the collector'}.
          </p>
        )}
        <button type="submit" className="button login-button" disabled={logIn.isPending}>
          Log in
        </button>
      </form>
    </main>
  );
}

function focus(input: HTMLInputElement | null) {
  input?.focus();
}

export function LogOutButton() {
  const session = useSession().data;
  const logOut = useLogOut();
  if (!session?.tokenRequired) return null;
  const label = session.roles.includes('admin') ? 'Log out (admin)' : 'Log out (read only)';
  return (
    <>
      <button type="button" className="icon-button" title={label} aria-label={label} onClick={() => logOut.mutate()}>
        <LogOut />
      </button>
      <Refusal error={logOut.error} onDismiss={logOut.reset} />
    </>
  );
}
