package io.ringstream.cli.ring;

import java.util.stream.Stream;

/**
 * Renders a comparison as SVG. Each strategy has a ring, and bar charts of the key distribution initially, after the
 * resize and after the failure.
 */
final class ComparisonSvg {
    private static final int WIDTH = 920;
    private static final int MARGIN = 20;
    private static final int ROW_HEIGHT = 166;
    private static final int CHARTS_LEFT = 306;
    private static final int CHART_SPACING = 204;
    private static final int CHART_WIDTH = 180;
    private static final int BAR_HEIGHT = 100;
    private static final int MAX_LABELLED_NODES = 11;
    private static final double UNMOVED_OPACITY = 0.45;

    private final SvgBuilder svg = new SvgBuilder();
    private final Comparison comparison;
    private final Scenario scenario;

    /** All charts use the same scale, so that their bars are comparable. */
    private final double heightPerKey;

    private ComparisonSvg(Comparison comparison) {
        this.comparison = comparison;
        scenario = comparison.getScenario();
        long maxKeyCount = comparison.getStrategyResults().stream()
                .flatMap(strategyResult -> Stream.concat(
                        Stream.of(strategyResult.getInitialDistribution(), strategyResult.getResizedDistribution()),
                        strategyResult.getFailureDistribution().stream()))
                .mapToLong(KeyDistribution::getMaxKeyCount)
                .max()
                .orElseThrow();
        heightPerKey = (double) BAR_HEIGHT / maxKeyCount;
    }

    static String render(Comparison comparison) {
        return new ComparisonSvg(comparison).renderDocument();
    }

    private String renderDocument() {
        svg.addHeading(MARGIN, 30, comparison.formatTitle());
        svg.addText(
                MARGIN,
                52,
                "start",
                "Rings: each place's node before (inner) and after (outer). Black marks what moved.");
        svg.addText(
                MARGIN,
                69,
                "start",
                "Bars: keys per node. Pale keys stayed, solid ones arrived. Dashes mark the mean.");
        svg.addText(computeChartCenter(0), 96, "middle", "Before");
        svg.addText(computeChartCenter(1), 96, "middle", "After");
        svg.addText(
                computeChartCenter(2),
                96,
                "middle",
                "If %s fails instead",
                Scenario.formatNodeName(scenario.failedNodeIndex()));
        int top = 104;
        for (ComparisonResult result : comparison.getResults()) {
            svg.addRectangle(MARGIN, top, WIDTH - 2 * MARGIN, 1, SvgBuilder.FOREGROUND_COLOUR, 0.2);
            svg.addHeading(MARGIN, top + 26, result.strategy().toString());
            switch (result) {
                case StrategyResult strategyResult -> {
                    drawRow(strategyResult, top);
                    top += ROW_HEIGHT;
                }
                case ComparisonResult.NotApplicable notApplicable -> {
                    svg.addText(CHARTS_LEFT, top + 25, "start", "not applicable: %s", notApplicable.reason());
                    top += 40;
                }
            }
        }
        return svg.buildDocument(WIDTH, top + 4, comparison.formatTitle());
    }

    private void drawRow(StrategyResult strategyResult, int top) {
        new RingSvg(svg, 200, top + ROW_HEIGHT / 2.0).draw(strategyResult);
        int baseline = top + 12 + BAR_HEIGHT;
        drawChart(0, baseline, strategyResult.getInitialDistribution());
        drawChart(1, baseline, strategyResult.getResizedDistribution());
        strategyResult
                .getFailureDistribution()
                .ifPresentOrElse(
                        distribution -> drawChart(2, baseline, distribution),
                        () -> svg.addText(computeChartCenter(2), top + ROW_HEIGHT / 2.0, "middle", "not applicable"));
    }

    private void drawChart(int column, int baseline, KeyDistribution distribution) {
        int left = CHARTS_LEFT + column * CHART_SPACING;
        double barSpacing = (double) CHART_WIDTH / scenario.getMaxNodeCount();
        for (int node = 0; node < scenario.getMaxNodeCount(); node++) {
            double x = left + (node + 0.1) * barSpacing;
            double height = distribution.getKeyCount(node) * heightPerKey;
            double movedHeight = distribution.getMovedKeyCount(node) * heightPerKey;
            if (height > movedHeight) {
                svg.addRectangle(
                        x,
                        baseline - height + movedHeight,
                        0.8 * barSpacing,
                        height - movedHeight,
                        SvgBuilder.getNodeColour(node),
                        UNMOVED_OPACITY);
            }
            if (movedHeight > 0) {
                svg.addRectangle(
                        x, baseline - height, 0.8 * barSpacing, movedHeight, SvgBuilder.getNodeColour(node), 1);
            }
            if (scenario.getMaxNodeCount() <= MAX_LABELLED_NODES) {
                svg.addText(x + 0.4 * barSpacing, baseline + 14, "middle", "%d", node + 1);
            }
        }
        svg.addDashedLine(left, baseline - distribution.getMeanKeyCount() * heightPerKey, CHART_WIDTH);
        svg.addText(
                computeChartCenter(column),
                baseline + 31,
                "middle",
                "peak/mean %.2f",
                distribution.getPeakToMeanRatio());
        if (column > 0) {
            svg.addText(
                    computeChartCenter(column),
                    baseline + 46,
                    "middle",
                    "%.1f%% moved",
                    100 * distribution.getMovedFraction());
        }
    }

    private static double computeChartCenter(int column) {
        return CHARTS_LEFT + column * CHART_SPACING + CHART_WIDTH / 2.0;
    }
}
