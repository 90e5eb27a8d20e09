package io.ringstream.cli.ring;

import io.ringstream.ring.HashedPlacement;
import io.ringstream.ring.KeyHash;
import io.ringstream.ring.Placement;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Draws the owner of each ring position: an inner band before the resize, an outer band after it, and a mark where they
 * differ.
 */
final class RingSvg {
    private static final int SAMPLED_HASHES = 256;
    private static final int SAMPLED_NUMBERS = 60;
    private static final String NO_COLOUR = "";

    private final SvgBuilder svg;
    private final double x;
    private final double y;

    RingSvg(SvgBuilder svg, double x, double y) {
        this.svg = svg;
        this.x = x;
        this.y = y;
    }

    void draw(StrategyResult strategyResult) {
        Placement initialPlacement = strategyResult.getInitialDistribution().getPlacement();
        Placement resizedPlacement = strategyResult.getResizedDistribution().getPlacement();
        boolean periodFits =
                initialPlacement.nodes().size() * resizedPlacement.nodes().size() <= SAMPLED_NUMBERS;
        int[] initialOwners = sampleOwners(initialPlacement, periodFits);
        int[] resizedOwners = sampleOwners(resizedPlacement, periodFits);
        int sampleCount = initialOwners.length;
        drawBand(42, 14, sampleCount, index -> SvgBuilder.getNodeColour(initialOwners[index]));
        drawBand(59, 14, sampleCount, index -> SvgBuilder.getNodeColour(resizedOwners[index]));
        drawBand(
                71,
                4,
                sampleCount,
                index -> initialOwners[index] == resizedOwners[index] ? NO_COLOUR : SvgBuilder.FOREGROUND_COLOUR);
        boolean hashed = initialPlacement instanceof HashedPlacement;
        svg.addText(x, y - 3, "middle", "%d", sampleCount);
        svg.addText(x, y + 11, "middle", hashed ? "hashes" : "numbers");
    }

    /**
     * Returns the owner's index at each sample position. A modulo placement has no hash ring, so the first integers are
     * sampled instead. Unless {@code periodFits}, they cover less than one period and would hide moved keys, so their
     * hashes are used.
     */
    private static int[] sampleOwners(Placement placement, boolean periodFits) {
        if (placement instanceof HashedPlacement hashed) {
            long step = Long.divideUnsigned(-1, SAMPLED_HASHES) + 1;
            return IntStream.range(0, SAMPLED_HASHES)
                    .map(index -> Scenario.parseNodeIndex(hashed.nodeAt(index * step + step / 2)))
                    .toArray();
        }
        return IntStream.range(0, SAMPLED_NUMBERS)
                .map(number -> Scenario.parseNodeIndex(placement.nodeFor(periodFits ? number : KeyHash.of(number))))
                .toArray();
    }

    private void drawBand(int radius, int width, int sampleCount, IntFunction<String> colourAt) {
        Map<String, StringBuilder> paths = new TreeMap<>();
        int start = 0;
        for (int end = 1; end <= sampleCount; end++) {
            String colour = colourAt.apply(start);
            // The centre of an almost full SVG arc is numerically unstable, so each arc spans at most 90 degrees.
            if (end % (sampleCount / 4) == 0 || !colourAt.apply(end).equals(colour)) {
                paths.computeIfAbsent(colour, _ -> new StringBuilder())
                        .append(SvgBuilder.formatArc(
                                x, y, radius, (double) start / sampleCount, (double) end / sampleCount));
                start = end;
            }
        }
        paths.remove(NO_COLOUR);
        paths.forEach((colour, path) -> svg.addPath(path, colour, width));
    }
}
