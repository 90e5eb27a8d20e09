package io.ringstream.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LineReaderTest {
    private static final int MAX_LINE_BYTES = 100_000;
    private static final String RECORD_PREFIX = "{\"fields\":{},\"key\":\"";

    @Test
    void resultIsIndependentOfLineTerminatorsAndReadSizes() throws IOException {
        for (int seed = 0; seed < 60; seed++) {
            Random random = new Random(seed);
            String terminator = List.of("\n", "\r\n", "\r").get(seed % 3);
            StringBuilder text = new StringBuilder(random.nextBoolean() ? "\uFEFF" : "");
            List<String> expected = new ArrayList<>();
            for (int lineNumber = 1; lineNumber <= 20; lineNumber++) {
                int[] lengths = {0, 0, 30, 30, 300, 70_000, MAX_LINE_BYTES, MAX_LINE_BYTES + 1, 3 * MAX_LINE_BYTES};
                int length = lineNumber == 1 ? 30 : lengths[random.nextInt(lengths.length)];
                if (length == 0) {
                    text.append(random.nextBoolean() ? " \t" : "");
                } else {
                    String key = "k".repeat(length - RECORD_PREFIX.length() - 2);
                    text.append(RECORD_PREFIX).append(key).append("\"}");
                    expected.add(lineNumber + ": "
                            + (length > MAX_LINE_BYTES
                                    ? "the line is longer than the limit of 100000 bytes"
                                    : key.length()));
                }
                text.append(lineNumber < 20 || random.nextBoolean() ? terminator : "");
            }
            assertEquals(expected, readLines(text.toString(), random), "seed " + seed);
        }
    }

    private static List<String> readLines(String text, Random random) throws IOException {
        var in = new ByteArrayInputStream(text.getBytes(UTF_8)) {
            @Override
            public synchronized int read(byte[] buffer, int offset, int length) {
                return super.read(buffer, offset, Math.min(length, 1 + random.nextInt(1 << random.nextInt(18))));
            }
        };
        LineReader lineReader = new LineReader(in, MAX_LINE_BYTES);
        List<String> actual = new ArrayList<>();
        while (lineReader.nextLine()) {
            try {
                actual.add(lineReader.getLineNumber() + ": "
                        + ((String) lineReader.parseRecord().key()).length());
            } catch (RecordParser.MalformedRecordException e) {
                actual.add(lineReader.getLineNumber() + ": " + e.getMessage());
            }
        }
        return actual;
    }
}
