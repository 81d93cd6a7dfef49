"use strict";

// The server's routes. A token goes only in a header, and so into no log or history.
const Api = (() => {
  const PATIENCE_MS = 30000;

  // Its status is 0 if no answer came.
  class Failure extends Error {
    constructor(status, message) {
      super(message);
      this.status = status;
    }
  }

  const token = () => sessionStorage.getItem("token");
  const setToken = (text) => sessionStorage.setItem("token", text);
  const forgetToken = () => sessionStorage.removeItem("token");

  // `parley dashboard` puts its key after the '#', a part of the address that is never sent.
  function takeKeyFromAddress() {
    const key = /^#key=(\w+)$/.exec(location.hash)?.[1];
    if (!key) return false;
    setToken(key);
    history.replaceState(null, "", location.pathname);
    return true;
  }

  // Empty parameters are left out.
  async function get(route, parameters = {}) {
    const query = Object.entries(parameters).filter(([, value]) => value !== "")
      .map(([name, value]) => `${name}=${encodeURIComponent(value)}`).join("&");
    const headers = token() ? {Authorization: `Bearer ${token()}`} : {};
    let response, body;
    try {
      response = await fetch(`v1/${route}${query && "?"}${query}`,
        {headers, signal: AbortSignal.timeout(PATIENCE_MS)});
      body = await response.json();
    } catch {
      throw new Failure(0, "no answer");
    }
    if (!response.ok) throw new Failure(response.status, body.error);
    return body;
  }

  return {Failure, get, token, setToken, forgetToken, takeKeyFromAddress};
})();
