/** The sixteen named colours. All but black can be read on the terminal's background. */
const named = [
  ...["#1d2027", "#ff7b7b", "#56d397", "#e8c060", "#79a9ff", "#d49bf5", "#5ccfe0", "#d5d9e0"],
  ...["#8a92a1", "#ffa0a0", "#86e8b8", "#f5d98c", "#a3c4ff", "#e6bdfc", "#91e4f0", "#ffffff"],
];

export function rgbColor(rgb: number): string {
  return `#${rgb.toString(16).padStart(6, "0")}`;
}

/** One of xterm's 256 colours: the named ones, a 6×6×6 cube, then a ramp of greys. */
export function paletteColor(index: number): string {
  if (index >= 232) return rgbColor((8 + 10 * (index - 232)) * 0x010101);
  const level = (place: number): number => {
    const step = Math.floor((index - 16) / place) % 6;
    return step === 0 ? 0 : 55 + 40 * step;
  };
  return named[index] ?? rgbColor((level(36) << 16) | (level(6) << 8) | level(1));
}
