use proptest::prelude::*;

use super::*;

const COMMAS: Dialect = Dialect { separator: b',', decimal: b'.' };
const KINDS: [Option<Kind>; 5] =
    [Some(Kind::Number), Some(Kind::Moment), None, Some(Kind::Stopwatch), Some(Kind::Text)];

proptest! {
    #![proptest_config(crate::testing::seeded(512))]

    #[test]
    fn numbers_are_those_of_the_standard_library(
        cells in prop::collection::vec("-?(0|[0-9]{1,20}|0{20,26}[0-9]{2})(\\.0{0,4}[0-9]{0,18})?(e[-+]?[0-2]?[0-9])?", 1..30),
        separator in prop::sample::select(vec![" ", "\t", ";", ","]),
        decimal in prop::sample::select(vec![".", ","]),
        quote in prop::sample::select(vec!["", "\""]),
    ) {
        let quote = if separator == decimal { "\"" } else { quote };
        // The standard library reads the last cells itself.
        let cells = [cells, vec!["0".to_owned(); 16]].concat();
        let written = cells.iter().map(|cell| cell.replace('.', decimal));
        let text: String = written.map(|cell| format!("x{separator} {quote}{cell}{quote}\n")).collect();
        let dialect = Dialect { separator: separator.as_bytes()[0], decimal: decimal.as_bytes()[0] };
        let table = read(text.as_bytes(), dialect, &[None, Some(Kind::Number)])?;
        prop_assert_eq!(table.columns[0].values.len(), cells.len());
        for (value, cell) in table.columns[0].values.iter().zip(&cells) {
            let error = value.to_bits().abs_diff(cell.parse::<f64>().unwrap().to_bits());
            prop_assert!(error <= u64::from(cell.len() > 16 && cell.contains(['.', 'e'])), "{cell}");
        }
        prop_assert!(table.wide.is_empty() && table.columns[0].texts.is_empty());
    }

    #[test]
    fn any_text_gives_whole_columns(
        text in "([-0-9:., \t\"#\n\0;eé]|#N/A|1:02:03){0,80}\n",
        separator in prop::sample::select(b" \t;,".to_vec()),
        first in 0..KINDS.len(),
    ) {
        let table = read(text.as_bytes(), Dialect { separator, decimal: b',' }, &KINDS[first..])?;
        for column in table.columns {
            prop_assert_eq!(column.values.len() + 1, table.starts.len());
            prop_assert!(column.texts.is_empty() || column.codes.len() == column.values.len());
        }
    }
}

#[test]
fn times_share_a_text_within_each_minute() {
    let text = b"5 May 9:00:58.5 PM\n5 May 9:00:59.0000019 PM\n\n5 May 9:01:00 PM\n9:01\n";
    let column = read(text, COMMAS, &[Some(Kind::Moment)]).unwrap().columns.remove(0);
    assert_eq!(column.texts, ["5 May 9:00:58.5 PM", "5 May 9:01:00 PM", "9:01"]);
    assert_eq!((column.codes, column.lines), (vec![0, 0, -1, 1, 2], vec![0, 3, 4]));
    assert_eq!(column.values[..2], [0.0, 500_001.0]);
}

#[test]
fn quotes_comments_and_stray_cells() {
    let text = b"\"a,\"\"\nb\",1 # 2,3\n# c\n,\n#N/A,2,x,3\nd,\"4\n";
    let table = read(text, COMMAS, &[Some(Kind::Text), Some(Kind::Number)]).unwrap();
    assert_eq!((table.lines, table.empty, table.is_cut), (vec![0, 3, 4, 5], vec![1], true));
    assert_eq!(table.columns[0].texts[..2], ["a,\"\nb", "#N/A"]);
    assert_eq!([table.columns[1].values[0], table.columns[1].values[2]], [1.0, 2.0]);
    assert_eq!((table.wide[0].line, table.wide[0].count), (4, 4));
    assert_eq!(table.wide[0].cells, ["#N/A", "x", "3"]);
}
