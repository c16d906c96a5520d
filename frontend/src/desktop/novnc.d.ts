/** As much of noVNC as the dashboard uses. The package ships no types. */
declare module "@novnc/novnc" {
  export default class RFB extends EventTarget {
    constructor(target: HTMLElement, url: string);
    viewOnly: boolean;
    scaleViewport: boolean;
    background: string;
    disconnect(): void;
    clipboardPasteFrom(text: string): void;
  }
}
