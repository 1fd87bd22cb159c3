// The content comes as JSON, and Typst never reads a string as markup.
#let doc = json(bytes(sys.inputs.document))
#let (ink, grey, rule, shade) = ("#1d2733", "#55616e", "#d9dee4", "#eef1f4").map(rgb)
#let edges = (danger: rgb("#c0272d"), notable: rgb("#d9820f"), plain: rgb("#9aa5b1"))
#let fills = (danger: rgb("#fbe3e3"), notable: rgb("#fdf0dc"))
#let small(words) = text(size: 6.5pt, fill: grey, words)

#set document(title: doc.title, author: "htmrs", date: none)
#set text(font: "DejaVu Sans", size: 7.5pt, fill: ink)
#set par(spacing: 1.8mm, leading: 1.2mm)
#set block(spacing: 1.8mm)
#set page(
  paper: "a4",
  flipped: doc.landscape,
  margin: (x: 12mm, top: 10mm, bottom: 13mm),
  footer: context small[
    #doc.footer #h(1fr) #if here().page() > 1 [#doc.title.clusters().slice(0, calc.min(36, doc.title.clusters().len())).join(),]
    page #counter(page).display("1 of 1", both: true)
  ],
)
#show heading: it => block(
  width: 100%, above: 4.5mm, inset: (bottom: 1.2mm), stroke: (bottom: 0.5pt + rule), sticky: true,
  text(size: 9.5pt, it.body),
)

#let display(blocks) = for it in blocks {
  if it.kind == "Heading" {
    heading(it.text)
  } else if it.kind == "Note" {
    block(sticky: true, small(it.text))
  } else if it.kind == "Statement" {
    block(
      width: 100%, spacing: 0.4mm, inset: (x: 2mm, y: 1.1mm),
      stroke: (left: 2pt + edges.at(it.tone)), fill: fills.at(it.tone, default: none),
      text(weight: if it.tone == "danger" { "bold" } else { "regular" }, it.text),
    )
  } else if it.kind == "Table" {
    set text(size: 6.5pt)
    table(
      columns: (auto,) + (1fr,) * (it.header.len() - 1),
      align: (x, _) => if x == 0 { left } else { right },
      inset: (x: 0.8mm, y: 0.9mm),
      stroke: (_, _) => (bottom: 0.3pt + rule),
      fill: (_, y) => if y == 0 { shade },
      table.header(..it.header.map(strong)),
      ..if it.ruled { it.rows.flatten() } else { array.zip(..it.rows).map(cells => cells.join("\n")) },
    )
  } else if it.kind == "Facts" {
    block(breakable: false, grid(
      columns: (19%, 1fr, auto),
      inset: (x: 1.2mm, y: 0.75mm),
      grid.cell(colspan: 3, inset: 1.2mm, fill: fills.at(it.tone, default: shade), strong(it.title)),
      ..it.rows.map(((name, value, time)) => if time == "" {
        (name, grid.cell(colspan: 2, strong(value)))
      } else { (name, strong(value), small(time)) }).flatten(),
    ))
  } else if it.kind == "Picture" {
    block(breakable: false, above: 3mm, {
      if it.title + it.caption != "" { block(below: 1.2mm)[#strong(it.title) #small(it.caption)] }
      layout(room => image(bytes(it.drawing.svg), width: calc.min(it.drawing.width * 1mm, room.width)))
    })
  } else if it.kind == "Columns" {
    block(breakable: false, above: 2.5mm, grid(
      columns: (1fr,) * it.columns.len(), gutter: 4mm, ..it.columns.map(display),
    ))
  }
}

#block(text(size: 14pt, weight: "bold", doc.title))
#block(below: 3mm, small(doc.subtitle))
#display(doc.blocks)
