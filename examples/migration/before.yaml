fields:
  - {name: id, schema: {nullable: false, dataType: {type: integer}}}
  - {name: item, schema: {nullable: false, dataType: {type: string}}}
keyFieldNames: [id]
