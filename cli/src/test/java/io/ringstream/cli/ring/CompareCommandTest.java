package io.ringstream.cli.ring;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.cli.CommandResult;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompareCommandTest {
    private static final Path DOCS = Path.of("..", "docs");

    @TempDir
    Path directory;

    private static CommandResult runCompare(String options, Object... extraArgs) {
        return CommandResult.execute(
                Stream.concat(Arrays.stream(("ring compare " + options).split(" ")), Arrays.stream(extraArgs))
                        .map(Object::toString)
                        .toArray(String[]::new));
    }

    private static void assertPrints(String expectedText, CommandResult result) {
        assertEquals(0, result.status(), result.err());
        assertTrue(result.out().contains(expectedText), result.out());
    }

    private static void assertFails(int status, String expectedError, CommandResult result) {
        assertEquals(new CommandResult(status, "", result.err()), result);
        assertEquals(1, result.err().lines().count(), result.err());
        assertTrue(result.err().contains(expectedError), result.err());
    }

    private CommandResult runCompareWithKeyFile(String content, String charset) throws IOException {
        return runCompare(
                "--json --keys", Files.writeString(directory.resolve("keys.txt"), content, Charset.forName(charset)));
    }

    @Test
    void singleStrategyIsJsonObject() {
        String expected = """
                {"strategy":"modulo","keys":25,"moved":21,"peakToMean":1.2,\
                "before":{"node1":5,"node2":5,"node3":5,"node4":5,"node5":5},\
                "after":{"node1":4,"node2":5,"node3":4,"node4":4,"node5":4,"node6":4},\
                "failure":{"node":"node5","moved":18,"peakToMean":1.12,\
                "heirs":{"node1":2,"node2":1,"node3":1,"node4":1}}}
                """;
        assertEquals(
                new CommandResult(0, expected, ""),
                runCompare("--strategy modulo --nodes 5 --to 6 --keys 1..25 --json"));
    }

    @Test
    void singleStrategyTableListsKeyCountsAndShrinkingRemovesLastNodes() {
        assertEquals(
                """
                12 keys, from 4 to 2 nodes. Even loads need 50.0% to move.

                strategy  moved  share  peak/mean  if node4 fails, its keys go to
                doubling      6  50.0%      1.000  not applicable

                node   before  after
                node1       3      6
                node2       3      6
                node3       3      -
                node4       3      -
                """,
                runCompare("--strategy doubling --nodes 4 --to 2 --keys -5..6").out());
    }

    @Test
    void allStrategiesAreJsonArrayIncludingInapplicableOnes() {
        CommandResult result = runCompare("--keys 1..25 --json");
        assertPrints("},{\"strategy\":\"doubling\",\"keys\":25,\"notApplicable\":\"doubling can go from 5", result);
        assertTrue(result.out().startsWith("[{") && result.out().endsWith("}]\n"), result.out());
        assertEquals(6, result.out().split("\"strategy\"", -1).length - 1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --nodes 5 --fail 2 --keys 1..20 | node1 25%, node3 25%, node4 25%, node5 25%
            --nodes 11 --keys 1..110        | node1 10%, node2 10%, node3 10%, node4 10% and 6 more
            --nodes 5 --keys 1..1           | none: it has no keys
            --nodes 1 --keys 1..9           | not applicable
            """)
    void tableListsSuccessorsOfFailedNode(String options, String expectedSuccessors) {
        assertPrints(expectedSuccessors + "\n", runCompare("--strategy modulo " + options));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --strategy doubling --nodes 5 --to 6 | from 5 nodes to 10, but not to 6
            --strategy jump                      | BOUNDED
            --nodes 0                            | --nodes must be from 1 to 1024, not 0
            --to 1025                            | --to must be from 1 to 1024, not 1025
            --fail 6                             | --fail must be from 1 to 5, not 6
            --keys 9..1                          | the smaller number must come first
            --keys 0..100000000                  | at most 100000000 keys
            --keys 1..9223372036854775808        | 64 bits
            """)
    void usageErrorNamesCause(String options, String expectedError) {
        assertFails(2, expectedError, runCompare(options));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"1\n2\n3\n", "1\r\n2\r\n3", "1\r2\r3\r", "\uFEFF1\n2\n\uFEFF3\n", "\n1\n \t\n\n 2 \n3\t\n\n"})
    void keyFileIgnoresLineTerminatorsWhitespaceAndByteOrderMarks(String content) throws IOException {
        assertEquals(runCompare("--json --keys 1..3"), runCompareWithKeyFile(content, "UTF-8"));
    }

    @Test
    void eachLineIsOneKeyIncludingDuplicates() throws IOException {
        assertPrints("\"keys\":4,", runCompareWithKeyFile("a, b;c\n#😀\u2028é\nx\nx\n", "UTF-8"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"ISO-8859-1", "UTF-16", "UTF-16LE"})
    void nonUtf8KeyFileIsRejected(String charset) throws IOException {
        assertFails(
                1, "Save it as UTF-8", runCompareWithKeyFile(charset.equals("UTF-16LE") ? "tea\n" : "café\n", charset));
    }

    @Test
    void fileErrorsNamePathAndCause() throws IOException {
        assertFails(1, "keys.txt: it contains no keys", runCompareWithKeyFile("\n \n", "UTF-8"));
        assertFails(
                1,
                "more than 65536 characters",
                runCompareWithKeyFile("x".repeat(KeyFile.MAX_LINE_CHARS + 1), "UTF-8"));
        assertFails(1, "1-25: no such file or directory. Specify a file, or a range", runCompare("--keys 1-25"));
        assertFails(1, "Cannot read keys from " + directory, runCompare("--keys", directory));
        assertFails(
                1, "a.svg: no such file or directory", runCompare("--keys 1..9 --svg", directory.resolve("no/a.svg")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"--nodes 1 --to 1 --keys 1..1", "--nodes 2 --to 1 --keys 1..25", "--nodes 20 --keys 1..999"})
    void svgIsWellFormedInAnyLocale(String options) throws Exception {
        Path svgFile = directory.resolve("ring.svg");
        Locale originalLocale = Locale.getDefault();
        Locale.setDefault(Locale.GERMANY);
        try {
            assertPrints("bounded", runCompare(options + " --svg", svgFile));
        } finally {
            Locale.setDefault(originalLocale);
        }
        var document = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(svgFile.toFile());
        assertEquals("svg", document.getDocumentElement().getTagName());
        assertFalse(Files.readString(svgFile).matches("(?s).*(NaN|Infinity|='\\d+,\\d|(height|width)='-).*"));
    }

    @Test
    void moduloRingMarksMovedKeysWithManyNodes() throws IOException {
        Path svgFile = directory.resolve("ring.svg");
        assertPrints("modulo", runCompare("--strategy modulo --nodes 100 --to 90 --keys 1..900 --svg", svgFile));
        assertTrue(Files.readString(svgFile).contains("fill='none' stroke='" + SvgBuilder.FOREGROUND_COLOUR + "'"));
    }

    @ParameterizedTest
    @CsvSource({"6, ring-join.svg", "10, ring-double.svg"})
    void documentationMatchesOutput(int finalNodeCount, String name) throws IOException {
        Path svgFile = directory.resolve(name);
        CommandResult result = runCompare("--nodes 5 --to " + finalNodeCount + " --keys 1..1000000 --svg", svgFile);
        assertTrue(Files.readString(DOCS.resolve("ring.md")).contains("\n" + result.out() + "```"), result.out());
        List<String> documented = Files.readAllLines(DOCS.resolve("images").resolve(name));
        assertTrue(
                documented.equals(Files.readAllLines(svgFile)),
                "Regenerate " + name + " with the command in docs/ring.md");
    }
}
