fields:
  - {name: id, schema: {nullable: false, dataType: {type: long}}}
  - {name: item, schema: {nullable: false, dataType: {type: string}}}
keyFieldNames: [id]
