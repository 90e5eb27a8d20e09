package io.ringstream.benchmarks.harness;

import picocli.CommandLine.Option;

/** A picocli mixin with the options that scale a benchmark's record and round counts. */
public final class ScaleOptions {
    @Option(names = "--quick", description = "Use a tenth of the records and fewer rounds, for an estimate.")
    private boolean quick;

    @Option(names = "--scale", paramLabel = "FACTOR", description = "Multiply the record counts by this factor.")
    private double scaleFactor = 1;

    @Option(names = "--rounds", paramLabel = "N", description = "The number of measured rounds after the warm-up.")
    private int roundCount;

    /**
     * {@return the record count after applying the options, at least 1}
     *
     * @param fullScaleCount the record count without options
     */
    public int scaleRecordCount(double fullScaleCount) {
        return (int) Math.max(1, Math.round(fullScaleCount * scaleFactor * (quick ? 0.1 : 1)));
    }

    /**
     * {@return the number of measured rounds after applying the options}
     *
     * @param fullScaleCount the round count without options
     */
    public int scaleRoundCount(int fullScaleCount) {
        return roundCount > 0 ? roundCount : quick ? (fullScaleCount + 1) / 3 : fullScaleCount;
    }
}
