const paths = {
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.2v.1",
  check: "m5 12.5 4.5 4.5L19 7.5",
  chevron: "m9 6 6 6-6 6",
  copy: "M9 9h11v11H9zM15 9V4H4v11h5",
  download: "M12 4v11m-5-4 5 5 5-5M4 20h16",
  info: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v5.5M12 7.7v.1",
  theme: "M12 3a9 9 0 1 0 9 9 7 7 0 0 1-9-9z",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  upload: "M12 16V5M7 9l5-5 5 5M4 20h16",
};

export function Icon({ name }: { name: keyof typeof paths }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
