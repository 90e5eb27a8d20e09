package io.ringstream.cli.ring;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;

/** Writes a comparison as JSON: an object for one strategy, or an array of objects for several. */
final class ComparisonJson {
    private ComparisonJson() {}

    static void write(Comparison comparison, JsonGenerator json) throws IOException {
        boolean isArray = comparison.getResults().size() > 1;
        if (isArray) {
            json.writeStartArray();
        }
        for (ComparisonResult result : comparison.getResults()) {
            json.writeStartObject();
            json.writeStringField("strategy", result.strategy().toString());
            json.writeNumberField("keys", comparison.getKeyCount());
            switch (result) {
                case StrategyResult strategyResult -> {
                    writeResize(strategyResult, json);
                    writeFailure(strategyResult, comparison.getScenario(), json);
                }
                case ComparisonResult.NotApplicable notApplicable ->
                    json.writeStringField("notApplicable", notApplicable.reason());
            }
            json.writeEndObject();
        }
        if (isArray) {
            json.writeEndArray();
        }
    }

    private static void writeResize(StrategyResult strategyResult, JsonGenerator json) throws IOException {
        json.writeNumberField("moved", strategyResult.getResizedDistribution().getTotalMovedKeyCount());
        json.writeNumberField(
                "peakToMean", strategyResult.getResizedDistribution().getPeakToMeanRatio());
        writeDistribution("before", strategyResult.getInitialDistribution(), json);
        writeDistribution("after", strategyResult.getResizedDistribution(), json);
    }

    private static void writeDistribution(String name, KeyDistribution distribution, JsonGenerator json)
            throws IOException {
        json.writeObjectFieldStart(name);
        for (int node = 0; node < distribution.getPlacement().nodes().size(); node++) {
            json.writeNumberField(Scenario.formatNodeName(node), distribution.getKeyCount(node));
        }
        json.writeEndObject();
    }

    private static void writeFailure(StrategyResult strategyResult, Scenario scenario, JsonGenerator json)
            throws IOException {
        if (strategyResult.getFailureDistribution().isEmpty()) {
            return;
        }
        KeyDistribution distribution = strategyResult.getFailureDistribution().orElseThrow();
        json.writeObjectFieldStart("failure");
        json.writeStringField("node", Scenario.formatNodeName(scenario.failedNodeIndex()));
        json.writeNumberField("moved", distribution.getTotalMovedKeyCount());
        json.writeNumberField("peakToMean", distribution.getPeakToMeanRatio());
        json.writeObjectFieldStart("heirs");
        for (StrategyResult.Successor successor : strategyResult.getSuccessors()) {
            json.writeNumberField(Scenario.formatNodeName(successor.nodeIndex()), successor.keyCount());
        }
        json.writeEndObject();
        json.writeEndObject();
    }
}
