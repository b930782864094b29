// As much of Chart.js as the type check needs.
declare class Chart {
    constructor(canvas: HTMLCanvasElement, config: object);
    static defaults: {font: {family: string}};
    static getChart(canvas: HTMLCanvasElement): Chart|undefined;
    destroy(): void;
}
