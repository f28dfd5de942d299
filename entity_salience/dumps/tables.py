"""What tables say about entities: their pages' leads, and their cells' links."""

from entity_salience.knowledge_builder import KnowledgeBuilder
from news_corpus.table import Table


def add_table(table: Table, builder: KnowledgeBuilder) -> None:
    page = builder.page(table.title)
    if table.content:
        builder.add_lead(page, table.content)
    # A name counts once a table, so that one long table cannot set its prior.
    for cell in dict.fromkeys(cell for row in table.rows for cell in row if not isinstance(cell, str)):
        for link in cell.links:
            target = builder.page(link)
            builder.add_link(page, target)
            if len(cell.links) == 1:
                builder.add_name(cell.text, target)
