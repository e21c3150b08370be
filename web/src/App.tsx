import { useEffect, useLayoutEffect, useState } from "react";
import { Admin } from "./admin/Admin";
import icon from "./icon.svg";
import { LOGIN_ENDED, savedLogin, saveLogin, type Login } from "./server/api";
import { SignIn } from "./SignIn";
import { Tabs } from "./widgets";
import { Workbench } from "./Workbench";

const VIEWS = ["Query", "Admin"] as const;

const firstTheme = () =>
  localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

export function App() {
  const [login, setLogin] = useState(savedLogin);
  const [signIn, setSignIn] = useState<{ reason?: string }>();
  const [view, setView] = useState<(typeof VIEWS)[number]>("Query");
  const [theme, setTheme] = useState(firstTheme);
  const otherTheme = theme === "dark" ? "light" : "dark";

  function changeLogin(next: Login | null) {
    saveLogin(next);
    setLogin(next);
    setView("Query");
  }

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  useEffect(() => {
    const onEnded = () => {
      changeLogin(null);
      setSignIn({ reason: "Your sign-in has ended." });
    };
    addEventListener(LOGIN_ENDED, onEnded);
    return () => removeEventListener(LOGIN_ENDED, onEnded);
  }, []);

  return (
    <>
      <header>
        <h1>
          <img src={icon} alt="" width="20" /> Beacon
        </h1>
        {login?.is_admin && <Tabs label="View" tabs={VIEWS} chosen={view} onChoose={setView} />}
        <span className="spacer" />
        <button
          onClick={() => {
            localStorage.setItem("theme", otherTheme);
            setTheme(otherTheme);
          }}
        >
          {otherTheme === "dark" ? "Dark" : "Light"}
        </button>
        {login && <span className="muted">{login.user}</span>}
        <button onClick={() => (login ? changeLogin(null) : setSignIn({}))}>{login ? "Sign out" : "Sign in"}</button>
      </header>
      {/* The key leaves nothing of one user's to the next. */}
      <Workbench key={login?.user} user={login?.user} theme={theme} isHidden={view !== "Query"} />
      {view === "Admin" && <Admin />}
      {signIn && <SignIn reason={signIn.reason} onLogin={changeLogin} onClose={() => setSignIn(undefined)} />}
    </>
  );
}
