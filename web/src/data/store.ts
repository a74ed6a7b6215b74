// A value that outlives pages, and redraws the components that use it.
import { useLayoutEffect, useState } from "preact/hooks";

export class Store<Value> {
  private readonly listeners = new Set<(value: Value) => void>();

  constructor(public value: Value) {}

  set(value: Value) {
    this.value = value;
    for (const listener of this.listeners) listener(value);
  }

  subscribe(listener: (value: Value) => void) {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, setSeen] = useState(store.value);
  useLayoutEffect(() => {
    setSeen(store.value);
    return store.subscribe(setSeen);
  }, [store]);
  return store.value;
}

// A choice that this browser remembers, where it is allowed to.
export function preference(name: string, fallback: string): Store<string> {
  const key = `skewscope.${name}`;
  const store = new Store(fallback);
  try {
    store.set(localStorage.getItem(key) ?? fallback);
    store.subscribe((value) => localStorage.setItem(key, value));
  } catch {
    // Storage is blocked, as in a sandboxed preview of an attachment. The choice lasts as long as the page.
  }
  return store;
}
