import { useEffect, useRef, useState } from "react";
import { logIn, messageOf, type Login } from "./server/api";
import { Failure, withFields } from "./widgets";

interface Props {
  reason?: string;
  onLogin: (login: Login) => void;
  onClose: () => void;
}

export function SignIn({ reason, onLogin, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [error, setError] = useState(reason);
  useEffect(() => dialog.current?.showModal(), []);

  const submit = withFields(async ({ user, password }) => {
    try {
      onLogin(await logIn(user, password));
      onClose();
    } catch (failure) {
      setError(messageOf(failure));
    }
    return false;
  });

  return (
    <dialog ref={dialog} onClose={onClose} aria-label="Sign in">
      <form onSubmit={submit}>
        <h2>Sign in</h2>
        <label>
          Name <input name="user" autoComplete="username" required />
        </label>
        <label>
          Password <input name="password" type="password" autoComplete="current-password" required />
        </label>
        <Failure>{error}</Failure>
        <div className="row">
          <button className="primary">Sign in</button>
          <button type="button" onClick={onClose}>
            Close
          </button>
        </div>
      </form>
    </dialog>
  );
}
