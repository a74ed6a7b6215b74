// What this browser may do. Until the service has said, everything is offered.
import type { Session } from "./api";
import { Store, useStore } from "./store";

export const session = new Store<Session>({ canWrite: true, signedIn: false });

export const useCanWrite = () => useStore(session).canWrite;

export const needsWriteToken = "This needs a write token";
